apiVersion: v1
kind: Service
metadata:
  {{- include "gpumeter.metadata" (list . dict) | nindent 2 }}
spec:
  # Each agent speaks for its own node, so there is nothing to balance.
  clusterIP: None
  selector:
    {{- include "gpumeter.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.port }}
      targetPort: metrics
