"""The user's own LangChain tools and functions."""

from athena_r1.core.configuration import Layer, load_settings, read_layers


def layers_with_tools(arguments: Layer) -> list[Layer]:
    """As `read_layers`. A tool that cannot be offered is refused now, and not in some later run."""
    if arguments.get("tools") is None:
        return read_layers(arguments)
    from athena_r1.tools.catalogue import offered_catalogue
    from athena_r1.tools.own.describing import given_tools

    layers = read_layers({**arguments, "tools": given_tools(arguments["tools"])})
    offered_catalogue(load_settings(layers))
    return layers
