"""What every other folder shares: options, the opened table, results, decisions and JSON."""
