resources:
- backups.yaml
