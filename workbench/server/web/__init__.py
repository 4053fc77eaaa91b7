"""The browser client: its routes, forms, templates and scripts."""
