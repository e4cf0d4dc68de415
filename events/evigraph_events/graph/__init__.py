"""The evidence graph: its nodes, its inspection results and its checkpoints."""
