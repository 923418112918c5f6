"""Results as text, JUnit, SARIF and HTML."""
