import os
import secrets
import tempfile
from pathlib import Path

from truth import EPOCHS, FINAL, SEEDS, accuracy

# These keep Ray on loopback, and from looking for a cloud's metadata.
home = Path(tempfile.mkdtemp())
(home / "ray_bootstrap_config.yaml").write_text("{}")
os.environ.update(
    HOME=str(home),
    PYTHONPATH=str(Path(__file__).parent),
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="",
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(32),
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
)

import ray  # noqa: E402
from ray import tune  # noqa: E402


def train(config):
    for epoch in range(EPOCHS):
        tune.report({"val_acc": accuracy(config["optimizer"], config["seed"], epoch)})


ray.init(
    address="local",
    num_cpus=1,
    resources={"TPU": 0},
    include_dashboard=False,
    _node_ip_address="127.0.0.1",
    _temp_dir=str(home / "ray"),
)
tune.Tuner(
    train,
    param_space={"optimizer": tune.grid_search(list(FINAL)), "seed": tune.grid_search(SEEDS)},
    tune_config=tune.TuneConfig(reuse_actors=True),
    run_config=tune.RunConfig(name="optimizers", storage_path=str(Path("ray_results").resolve())),
).fit()
ray.shutdown()
