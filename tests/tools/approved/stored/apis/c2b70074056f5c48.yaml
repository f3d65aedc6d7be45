properties:
  description:
    type: array
    items:
      description: "The chemical make-up and appearance of the product. See https://example.org."
  description_table:
    type: array
  alarms:
    type: array
    items:
      description: "Documentation forthcoming."
  openfda:
    type: object
    properties:
      route:
        type: array
        items:
          description: "How the product is given."
  meta:
    type: object
