apiVersion: apps/v1
kind: Deployment
metadata:
  name: q3dist
spec:
  replicas: 2
  strategy: {type: Recreate}  # two releases must not share the database and the workers
  selector:
    matchLabels: {app.kubernetes.io/name: q3dist}
  template:
    metadata:
      labels: {app.kubernetes.io/name: q3dist}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # or Kubernetes sets Q3DIST_PORT to the Service's URL
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: service
          image: q3dist
          args: [q3dist, serve, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - secretRef: {name: q3dist}
          env:
            # Named so that a secret without them stops the pod. Each replica would keep its own.
            - name: Q3DIST_DATABASE
              valueFrom: {secretKeyRef: {name: q3dist, key: Q3DIST_DATABASE}}
            - name: Q3DIST_STORE
              valueFrom: {secretKeyRef: {name: q3dist, key: Q3DIST_STORE}}
            - {name: Q3DIST_SCHEDULER, value: "tls://q3dist-scheduler:8786"}
            - {name: DASK_CONFIG, value: /etc/q3dist/dask.yaml}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Not /readyz: the grid still answers while the database is away.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # Uploads run here: two analyses and two readings at once, of at most 3 GB each.
            limits: {cpu: "4", memory: 13Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: q3dist-tls
            items: [{key: ca.pem, path: ca.pem}, {key: client.pem, path: client.pem}]
---
apiVersion: v1
kind: Service
metadata:
  name: q3dist
spec:
  type: ClusterIP
  selector: {app.kubernetes.io/name: q3dist}
  ports:
    - {name: http, port: 80, targetPort: http}
