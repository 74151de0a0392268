"""Training a model of any family: its text, its objectives, the step and the loop."""
