"""HTML output: Jinja2 templates, Markdown, highlighted code and MathML."""
