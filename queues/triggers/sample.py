"""The trigger of the sample batch."""
