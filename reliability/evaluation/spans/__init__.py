"""How well raters agree on marked passages: what four commands do with `spans`."""
