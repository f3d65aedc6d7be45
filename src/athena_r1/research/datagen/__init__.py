"""DataGen: tools, traces and samples to train on."""
