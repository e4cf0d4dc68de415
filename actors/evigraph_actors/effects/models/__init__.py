"""Model calls: one gateway, to a provider or to the embedded model."""
