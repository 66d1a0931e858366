# Needs the Dask operator and two secrets: see docs/operators/deployment.md.
# The operator keeps old workers when the image changes: to upgrade, follow that page too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: q3dist
resources:
  - cluster.yaml
  - network.yaml
  - service.yaml
images:
  - name: q3dist
    newName: registry.example.org/q3dist  # where you pushed the image
    newTag: "1"
