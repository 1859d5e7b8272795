"""The tables and result figures of Rajagopal's dissertation, with a module for each experiment."""
