"""What a process runs on and with: devices, hosts, the compilation cache, signals, and users' code."""
