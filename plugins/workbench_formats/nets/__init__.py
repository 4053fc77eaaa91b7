"""Process models: PNML and BPMN."""
