"""The outside world: models, literature and cells."""
