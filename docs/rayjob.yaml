# A sweep on Kubernetes, with KubeRay: `kubectl apply -f rayjob.yaml`. See cluster.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: anaume-sweep
spec:
  entrypoint: >-
    anaume sweep --config finance --corpus s3://my-bucket/text --benchmark finance=s3://my-bucket/benchmarks
    --out s3://my-bucket/runs/finance
  backoffLimit: 3  # the same command again does only what is missing
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    enableInTreeAutoscaling: true
    headGroupSpec:
      serviceType: ClusterIP  # the dashboard stays inside the cluster
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          containers:
            - name: head
              image: &image my-registry/anaume:0.1.0
              envFrom: &secrets
                - secretRef: {name: anaume}  # AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, HF_TOKEN
              resources:
                limits: {cpu: 4, memory: 24Gi}
    workerGroupSpecs:
      - groupName: cpu
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: *image
                envFrom: *secrets
                resources:
                  limits: {cpu: 16, memory: 48Gi}
      - groupName: gpu
        minReplicas: 0
        maxReplicas: 11
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: *image
                envFrom: *secrets
                resources:
                  limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 1}
