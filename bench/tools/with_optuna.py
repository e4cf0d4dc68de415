import optuna
from truth import EPOCHS, FINAL, SEEDS, accuracy


def objective(trial):
    optimizer = trial.suggest_categorical("optimizer", list(FINAL))
    seed = trial.suggest_categorical("seed", [*SEEDS, 3])
    for epoch in range(EPOCHS):
        trial.report(accuracy(optimizer, seed, epoch), epoch)
        if seed not in SEEDS:
            raise optuna.TrialPruned
    return accuracy(optimizer, seed)


grid = optuna.samplers.GridSampler({"optimizer": list(FINAL), "seed": [*SEEDS, 3]})
study = optuna.create_study(storage="sqlite:///study.db", direction="maximize", sampler=grid)
study.optimize(objective)
study.trials_dataframe().to_csv("trials.csv")
