"""How the shipped models are made, and how the product is held to outside data. It is not in the wheel."""
