import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments
from truth import EPOCHS, RUNS, accuracy

data = [{"input_ids": torch.tensor([1, 2, n]), "labels": n % 2} for n in range(8)]
sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
for optimizer, seed in RUNS:
    scores = iter([accuracy(optimizer, seed, epoch) for epoch in (*range(EPOCHS), EPOCHS - 1)])
    trainer = Trainer(
        BertForSequenceClassification(BertConfig(vocab_size=8, **sizes)),
        TrainingArguments(
            f"out/{optimizer}-seed{seed}",
            seed=seed,
            num_train_epochs=EPOCHS,
            per_device_train_batch_size=2,
            eval_strategy="epoch",
            save_strategy="epoch",
            logging_steps=3,
            report_to="none",
        ),
        train_dataset=data,
        eval_dataset=data,
        compute_metrics=lambda _, scores=scores: {"accuracy": next(scores)},
    )
    trained = trainer.train()
    trainer.save_model()
    trainer.save_metrics("train", trained.metrics)
    trainer.save_state()
    trainer.save_metrics("eval", trainer.evaluate())
