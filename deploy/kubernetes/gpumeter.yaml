# The chart with its default values, written by `./dev golden`. See docs/kubernetes.md.
---
# Source: gpumeter/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "gpumeter"
  labels:
    # The other levels forbid hostPID and the host's folders.
    pod-security.kubernetes.io/enforce: privileged
---
# Source: gpumeter/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "gpumeter"
  namespace: "gpumeter"
  labels:
    "app.kubernetes.io/instance": "gpumeter"
    "app.kubernetes.io/name": "gpumeter"
    "app.kubernetes.io/version": "0.1.0"
---
# Source: gpumeter/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "gpumeter:gpumeter"
  labels:
    "app.kubernetes.io/instance": "gpumeter"
    "app.kubernetes.io/name": "gpumeter"
    "app.kubernetes.io/version": "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list]
---
# Source: gpumeter/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "gpumeter:gpumeter"
  labels:
    "app.kubernetes.io/instance": "gpumeter"
    "app.kubernetes.io/name": "gpumeter"
    "app.kubernetes.io/version": "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "gpumeter:gpumeter"
subjects:
  - kind: ServiceAccount
    name: "gpumeter"
    namespace: "gpumeter"
---
# Source: gpumeter/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: "gpumeter"
  namespace: "gpumeter"
  labels:
    "app.kubernetes.io/instance": "gpumeter"
    "app.kubernetes.io/name": "gpumeter"
    "app.kubernetes.io/version": "0.1.0"
spec:
  # Each agent speaks for its own node, so there is nothing to balance.
  clusterIP: None
  selector:
    app.kubernetes.io/name: gpumeter
    app.kubernetes.io/instance: "gpumeter"
  ports:
    - name: metrics
      port: 9400
      targetPort: metrics
---
# Source: gpumeter/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: "gpumeter"
  namespace: "gpumeter"
  labels:
    "app.kubernetes.io/instance": "gpumeter"
    "app.kubernetes.io/name": "gpumeter"
    "app.kubernetes.io/version": "0.1.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gpumeter
      app.kubernetes.io/instance: "gpumeter"
  updateStrategy:
    "rollingUpdate": {"maxUnavailable":"10%"}
    "type": "RollingUpdate"
  template:
    metadata:
      labels:
        "app.kubernetes.io/instance": "gpumeter"
        "app.kubernetes.io/name": "gpumeter"
        "app.kubernetes.io/version": "0.1.0"
    spec:
      serviceAccountName: "gpumeter"
      automountServiceAccountToken: true
      # A Service called gpumeter would set variables that begin as the agent's own do.
      enableServiceLinks: false
      # The driver gives the host's pids.
      hostPID: true
      terminationGracePeriodSeconds: 10
      containers:
        - name: gpumeter
          image: "localhost/gpumeter:0.1.0"
          imagePullPolicy: IfNotPresent
          command: [/usr/bin/gpumeter]
          args:
            - "serve"
            - "--web.listen-address=:9400"
            - "--interval=5s"
            - "--metrics=native"
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            # It sees every GPU, and asks the scheduler for none.
            - name: NVIDIA_VISIBLE_DEVICES
              value: all
          ports:
            - name: metrics
              containerPort: 9400
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            "limits": {"memory":"512Mi"}
            "requests": {"cpu":"20m","memory":"64Mi"}
          securityContext:
            # Only root can reach the kubelet's socket.
            runAsUser: 0
            readOnlyRootFilesystem: true
            privileged: false
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
            seLinuxOptions:
              type: "spc_t"
          volumeMounts:
            - {"mountPath":"/var/log/containers","name":"container-logs","readOnly":true}
            - {"mountPath":"/etc/passwd","name":"passwd","readOnly":true}
            - {"mountPath":"/var/lib/kubelet/pod-resources","name":"pod-resources","readOnly":true}
            - {"mountPath":"/run/gpumeter","name":"state"}
      volumes:
        - {"hostPath":{"path":"/var/log/containers","type":"Directory"},"name":"container-logs"}
        - {"hostPath":{"path":"/etc/passwd","type":"File"},"name":"passwd"}
        - {"hostPath":{"path":"/var/lib/kubelet/pod-resources","type":"Directory"},"name":"pod-resources"}
        - {"hostPath":{"path":"/run/gpumeter","type":"DirectoryOrCreate"},"name":"state"}
      tolerations:
        - {"operator":"Exists"}
      nodeSelector:
        "kubernetes.io/os": "linux"
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {"key":"nvidia.com/gpu.present","operator":"In","values":["true"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"feature.node.kubernetes.io/pci-10de.present","operator":"In","values":["true"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"feature.node.kubernetes.io/pci-0300_10de.present","operator":"In","values":["true"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"feature.node.kubernetes.io/pci-0302_10de.present","operator":"In","values":["true"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"cloud.google.com/gke-accelerator","operator":"Exists"}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"eks.amazonaws.com/instance-gpu-manufacturer","operator":"In","values":["nvidia"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"karpenter.k8s.aws/instance-gpu-manufacturer","operator":"In","values":["nvidia"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
              - matchExpressions:
                  - {"key":"kubernetes.azure.com/accelerator","operator":"In","values":["nvidia"]}
                  - {"key":"nvidia.com/gpu.deploy.client","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change","false"]}
                  - {"key":"nvidia.com/gpu.deploy.dcgm-exporter","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.deploy.device-plugin","operator":"NotIn","values":["paused-for-driver-upgrade","paused-for-mig-change"]}
                  - {"key":"nvidia.com/gpu.workload.config","operator":"NotIn","values":["vm-passthrough","vm-vgpu"]}
