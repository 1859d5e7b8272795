"""Where a sweep's tasks run: in worker processes here, on a Dask cluster, or on IBM hardware."""
