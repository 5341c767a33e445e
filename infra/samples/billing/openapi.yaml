openapi: 3.1.0
info:
  title: Billing
  version: 1.0.0
  description: |
    Invoices and their payments. Amounts are in cents.
    A list that has more pages says so in its Link header.
security:
  - key: []
paths:
  /invoices:
    get:
      operationId: list_invoices
      summary: List invoices
      parameters:
        - name: state
          in: query
          description: Repeat it to ask for several.
          schema:
            type: array
            items: {type: string, enum: [open, paid, void]}
        - {name: customer, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, default: 20}}
        - {name: after, in: query, description: The last id of the page before., schema: {type: string}}
      responses:
        200: {$ref: '#/components/responses/Invoices'}
    post:
      operationId: create_invoice
      summary: Create an invoice
      description: Bills a customer, such as Café Zoë. The invoice starts open.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Invoice'}
      responses:
        201: {$ref: '#/components/responses/Invoice'}
  /invoices/search:
    post:
      operationId: search_invoices
      summary: Search invoices by customer and memo
      description: Changes nothing, although it is a POST.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string}
      responses:
        200: {$ref: '#/components/responses/Invoices'}
  /invoices/{id}:
    get:
      operationId: get_invoice
      summary: Get an invoice
      parameters: &id
        - {name: id, in: path, required: true, description: Such as in_1001., schema: {type: string}}
      responses:
        200: {$ref: '#/components/responses/Invoice'}
  /invoices/{id}/void:
    post:
      operationId: void_invoice
      summary: Void an open invoice
      description: Cancels it for good.
      parameters: *id
      responses:
        200: {$ref: '#/components/responses/Invoice'}
  /invoices/{id}/payments:
    post:
      operationId: pay_invoice
      summary: Record the payment of an open invoice
      parameters: *id
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [source]
              properties:
                source:
                  type: object
                  required: [type]
                  properties:
                    type: {type: string, enum: [card, transfer]}
      responses:
        200: {$ref: '#/components/responses/Invoice'}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  schemas:
    Invoice:
      type: object
      required: [id, customer, amount_cents, state]
      properties:
        id: {type: string, readOnly: true}
        customer: {type: string}
        amount_cents: {type: integer, minimum: 1}
        state: {type: string, enum: [open, paid, void], readOnly: true}
        memo: {type: string}
  responses:
    Invoice:
      description: The invoice.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Invoice'}
    Invoices:
      description: The invoices that match.
      content:
        application/json:
          schema:
            type: array
            items: {$ref: '#/components/schemas/Invoice'}
