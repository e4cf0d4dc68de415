"""A sandbox can change a result in silence, so each library is compared with itself outside."""

import importlib.util
import os
import subprocess
import sys
import textwrap

import pytest

from tests.support.sandboxed import run_cell

SCIENCE = """
    import hashlib, io
    import matplotlib.pyplot as plt, numpy as np, pandas as pd
    from scipy import optimize, stats
    from sklearn import cluster, datasets, ensemble, model_selection, neighbors

    x, y = datasets.load_wine(return_X_y=True)
    forest = ensemble.RandomForestClassifier(5, random_state=0, n_jobs=-1)
    frame = pd.DataFrame(x).rename(columns=str).assign(y=y)
    frame.to_parquet("wine.parquet")
    plt.plot(x[:, 0])
    plt.title("wine")
    plt.savefig(image := io.BytesIO(), format="raw")
    values = [
        np.linalg.svd(x)[1].tolist(),
        stats.ttest_ind(x[:, 0], x[:, 1]).statistic,
        optimize.minimize(optimize.rosen, [0, 0]).x.tolist(),
        model_selection.cross_val_score(neighbors.KNeighborsClassifier(), x, y).tolist(),
        model_selection.cross_val_score(forest, x, y, cv=2).tolist(),
        cluster.KMeans(3, random_state=0).fit(x).inertia_,
        pd.read_parquet("wine.parquet").groupby("y").mean().to_numpy().tolist(),
        str(pd.Timestamp("2020-06-01", tz="Europe/Paris").tz_convert("UTC")),
        hashlib.sha256(image.getvalue()).hexdigest(),
    ]
"""
TORCH = """
    import torch

    torch.manual_seed(0)
    data = torch.utils.data.TensorDataset(torch.randn(64, 8), torch.randn(64, 1))
    net = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.ReLU(), torch.nn.Linear(16, 1))
    optimizer = torch.optim.Adam(net.parameters())
    for x, y in torch.utils.data.DataLoader(data, 16, shuffle=True, num_workers=2):
        optimizer.zero_grad()
        (net(x) - y).square().mean().backward()
        optimizer.step()
    torch.save(net.state_dict(), "net.pt")
    values = torch.load("net.pt")["2.weight"].tolist()
"""


def outside(code, folder, threads):
    script = f"{textwrap.dedent(code)}\nprint(values)"
    counts = {f"{pool}_NUM_THREADS": str(threads) for pool in ("OMP", "OPENBLAS", "MKL")}
    variables = {**os.environ, **counts, "MPLBACKEND": "Agg"}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).strip()


def test_numpy_scipy_sklearn_pandas_and_matplotlib(tmp_path):
    preload = ("matplotlib.pyplot", "pandas", "scipy.stats", "sklearn.ensemble")
    inside = run_cell(SCIENCE + "    return str(values)", preload=preload)
    assert inside == outside(SCIENCE, tmp_path, threads=1)


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")
def test_torch_with_loader_processes(tmp_path):
    inside = run_cell(TORCH + "    return str(values)", preload=("torch",), cpus=2)
    assert inside == outside(TORCH, tmp_path, threads=2)
