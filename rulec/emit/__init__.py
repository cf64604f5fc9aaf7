"""A model or a plan to text, through the templates in targets/."""
