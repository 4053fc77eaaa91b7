"""A net from a file, as it is."""

from workbench import PetriNet, analyser


@analyser
def draw_net(net: PetriNet) -> PetriNet:
    """Show a Petri net, to look at it or to save it as a picture.

    Args:
        net: A Petri net, such as a PNML file.
    """
    return net
