projects:
  - name: support

pipelines:
  - name: refund-reply
    project: support
    runner: {type: langgraph, url: "http://127.0.0.1:2024", assistant: refund}
    gates:
      - {gate_id: legal, feedback_handler: ai_correction_with_human_review}
