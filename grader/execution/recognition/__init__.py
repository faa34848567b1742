"""Works out which of the lab's rows, labels and images a notebook's arrays hold."""
