"""How far to trust a model, in a paragraph. It claims no more than was measured."""
