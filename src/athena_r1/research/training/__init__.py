"""Fine-tuning the reasoner and the tool retriever."""
