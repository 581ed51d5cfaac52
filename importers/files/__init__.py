"""Reading the container formats of users' files: text, CSV, TOML, JSON, HTML and workbooks."""
