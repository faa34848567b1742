"""One module per use case, wiring the layers below."""
