import json
import sys
from pathlib import Path

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from truth import accuracy

defaults = {"optimizer": "sgd", "seed": 0, "model": {"width": 64, "lr": 0.1}}
ConfigStore.instance().store(name="config", node=defaults)


@hydra.main(version_base=None, config_name="config")
def main(config):
    out = Path(HydraConfig.get().runtime.output_dir)
    metrics = {"val_acc": accuracy(config.optimizer, config.seed)}
    (out / "metrics.json").write_text(json.dumps(metrics))


sys.argv[1:] = ["--multirun", "optimizer=adam,sgd", "seed=0,1,2"]
main()
