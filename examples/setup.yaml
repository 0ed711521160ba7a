# TRACKER_SECRET=whsec_… SLACK_URL=https://hooks.slack.com/… kebivo apply setup.yaml
teams:
  - name: hr
    members: [hr-lead@example.com]
  - name: it
    members: [it-lead@example.com]

destinations:
  - {name: hr-mail, type: email, to: [hr@example.com]}
  - {name: it-channel, type: slack, url: "${SLACK_URL}"}
  - {name: tracker, type: webhook, url: "https://tracker.example.com/kebivo", secret: "${TRACKER_SECRET}"}

projects:
  - name: helpdesk
    rules:
      - {name: track-everything, to: [tracker], notify: every_report, continue: true}
      - {name: people, tags: [leave, payroll], team: hr, to: [hr-mail]}
      - {name: equipment, tags: [vpn, laptop], team: it, to: [it-channel]}
      - {name: the-rest, team: it, to: [it-channel], notify: weekly_digest}
