"""The grade sheets of learning management systems."""
