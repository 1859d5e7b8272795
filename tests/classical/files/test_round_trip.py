"""What a library's own writer saves comes back equal. Only the options marked so may be refused instead."""

import contextlib
import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from classical.errors import InputError
from classical.files import read_graph, read_matrix, read_points

SEEDS = range(12)


def frame(values, named=True):
    return pd.DataFrame(
        values, columns=[*"xyz"[: values.shape[1]]] if named and values.shape[1] < 4 else None
    )


def write_table_of_r(path, values, separator=" ", corner=()):
    header = [*corner, *(f'"V{number}"' for number in range(1, values.shape[1] + 1))]
    rows = [[f'"{number}"', *(f"{value:.15g}" for value in row)] for number, row in enumerate(values, 1)]
    path.write_text("".join(separator.join(row) + "\n" for row in [header, *rows]))


ARRAY_WRITERS = {
    "a.npy": np.save,
    "fortran.npy": lambda path, values: np.save(path, np.asfortranarray(values)),
    "a.npz": np.savez_compressed,
    "a.mat": lambda path, values: io.savemat(path, {"P": values, "n": len(values)}),
    "packed.mat": lambda path, values: io.savemat(path, {"P": values}, do_compression=True),
    "dense.mtx": io.mmwrite,
    "sparse.mtx": lambda path, values: io.mmwrite(path, sparse.coo_array(values)),
    "savetxt.txt": np.savetxt,
    "savetxt.txt.gz": np.savetxt,
    "matlab.txt": lambda path, values: np.savetxt(path, values, "%24.16e", "", header="Trial", comments="% "),
    "pandas.csv": lambda path, values: frame(values).to_csv(path),
    "pandas.csv.bz2": lambda path, values: frame(values).to_csv(path),
    "numbered.csv": lambda path, values: frame(values, named=False).to_csv(path),
    "german.csv": lambda path, values: frame(values).to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "unicode.txt": lambda path, values: frame(values).to_csv(path, sep="\t", encoding="utf-16"),
    "pandas.xlsx": lambda path, values: frame(values).to_excel(path),
    "offset.xlsx": lambda path, values: frame(values).to_excel(path, startrow=2, startcol=3),
    "r.txt": write_table_of_r,
    "r.tsv": lambda path, values: write_table_of_r(path, values, "\t"),
    "r.csv": lambda path, values: write_table_of_r(path, values, ",", ['""']),
    "may-refuse-numbered.csv": lambda path, values: frame(values, named=False).to_csv(path, index=False),
    "may-refuse-index.csv": lambda path, values: frame(values).to_csv(path, header=False),
    "may-refuse-spaces.txt": lambda path, values: frame(values).to_csv(path, sep=" "),
    "may-refuse-no-label.csv": lambda path, values: frame(values).to_csv(path, index_label=False),
    "may-refuse-string.txt": lambda path, values: frame(values, named=False).to_string(
        path, float_format=str
    ),
    "may-refuse-numbered.xlsx": lambda path, values: frame(values, named=False).to_excel(path, index=False),
}


def refusable(name):
    return contextlib.suppress(InputError) if name.startswith("may-refuse") else contextlib.nullcontext()


@pytest.mark.parametrize("name", ARRAY_WRITERS)
def test_points_and_matrices_come_back(tmp_path, name):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        points = rng.normal(0, 10.0 ** rng.integers(-2, 5), (rng.choice([2, 3, 7, 150]), rng.integers(2, 4)))
        matrix = rng.random((size := rng.integers(2, 7), size)).round(rng.choice([1, 2, 15]))
        for values, read in ((points, read_points), (matrix, read_matrix)):
            ARRAY_WRITERS[name](tmp_path / name, values)
            with refusable(name):
                found = read(tmp_path / name)
                # A matrix may have any shape, and choose refuses all but the square.
                if not (name.startswith("may-refuse") and read is read_matrix and len(set(found.shape)) > 1):
                    np.testing.assert_allclose(found, values, rtol=1e-13, err_msg=f"seed {seed}")


def edge_frame(graph):
    return nx.to_pandas_edgelist(graph.to_directed())


def write_snap(graph, path):
    kind = "Directed" if graph.is_directed() else "Undirected"
    rows = "".join(f"{source}\t{target}\t{weight}\n" for source, target, weight in graph.edges(data="weight"))
    path.write_bytes(gzip.compress(f"# {kind} graph: g.txt\n# FromNodeId\tToNodeId\tWeight\n{rows}".encode()))


def write_konect(graph, path):
    rows = "".join(
        f"{source} {target} {weight} 1700\n" for source, target, weight in graph.edges(data="weight")
    )
    path.write_text(f"% {'a' * graph.is_directed()}sym posweighted\n% {graph.size()} 9 9\n{rows}")


GRAPH_WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.graphml.gz": nx.write_graphml,
    "g.gml": nx.write_gml,
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.edgelist": lambda graph, path: nx.write_edgelist(graph.to_directed(), path),
    "weighted.txt": lambda graph, path: nx.write_weighted_edgelist(graph.to_directed(), path),
    "pandas.csv": lambda graph, path: edge_frame(graph).to_csv(path),
    "pandas.xlsx": lambda graph, path: edge_frame(graph).to_excel(path, index=False),
    "numbered.csv": lambda graph, path: edge_frame(graph).set_axis(range(3), axis=1).to_csv(path),
    "snap.txt.gz": write_snap,
    "out.konect": write_konect,
    "may-refuse-numbered.csv": lambda graph, path: edge_frame(graph).to_csv(
        path, header=[0, 1, 2], index=False
    ),
    "may-refuse-index.csv": lambda graph, path: edge_frame(graph).to_csv(path, header=False),
    "may-refuse-adjacency.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "may-refuse-adjacency.txt": lambda graph, path: np.savetxt(path, nx.to_numpy_array(graph)),
    "may-refuse-lists.txt": nx.write_adjlist,
}


def random_graph(seed, names=()):
    rng = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(size := int(rng.integers(3, 9)), 0.3, seed, directed=seed % 2 == 0)
    nx.add_cycle(graph, range(size))
    nx.set_edge_attributes(graph, {edge: round(rng.uniform(0.1, 5), 2) for edge in graph.edges}, "weight")
    return nx.relabel_nodes(graph, dict(enumerate(names)))


def weights(graph, first=0):
    arcs = graph.to_directed().edges(data="weight")
    return {(i - first, j - first) if first else (i, j): weight for i, j, weight in arcs}


@pytest.mark.parametrize("name", GRAPH_WRITERS)
def test_graphs_come_back(tmp_path, name):
    for seed in SEEDS:
        graph = random_graph(seed, ["Zoë", "ash", "elm", "fir", "oak", "yew", "bay", "box"] * (seed % 3 == 0))
        GRAPH_WRITERS[name](graph, tmp_path / name)
        with refusable(name):
            assert weights(read_graph(tmp_path / name)) == weights(graph), f"seed {seed}"


@pytest.mark.parametrize(
    ("name", "write", "first"),
    [
        ("g.mtx", io.mmwrite, 1),
        ("g.mat", lambda path, matrix: io.savemat(path, {"A": matrix}), 1),
        ("suite.mat", lambda path, matrix: io.savemat(path, {"Problem": {"name": "g", "A": matrix}}), 1),
        ("g.npy", lambda path, matrix: np.save(path, matrix.toarray()), 0),
    ],
)
def test_an_adjacency_matrix_comes_back_once_its_direction_is_known(tmp_path, name, write, first):
    for graph in map(random_graph, SEEDS):
        write(path := tmp_path / name, nx.to_scipy_sparse_array(graph))
        if not graph.is_directed():
            assert weights(read_graph(path), first) == weights(graph)
            continue
        with pytest.raises(InputError, match="which way its edges go"):
            read_graph(path)
        assert weights(read_graph(path, rows="sources"), first) == weights(graph)
        assert weights(read_graph(path, rows="listeners"), first) == weights(graph.reverse())
