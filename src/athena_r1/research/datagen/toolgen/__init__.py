"""ToolGen: from an API's description to checked specs, which a person may approve."""
