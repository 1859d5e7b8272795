"""Our additions that use the model: the certificate, exact costs, reference policies and refinement."""
