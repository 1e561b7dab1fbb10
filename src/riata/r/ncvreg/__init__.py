"""ncvreg: SCAD and MCP paths."""
