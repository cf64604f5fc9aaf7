"""Class counts by value to the best test, whoever counted them."""
