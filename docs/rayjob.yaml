# A sweep on Kubernetes, with KubeRay 1.5.1 or later: `kubectl apply -f rayjob.yaml`. See guides/cluster.md.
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
    authOptions: {mode: token}  # Ray starts no head without one; KubeRay makes it, and hands it to every pod
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 600}  # a GPU node stays for the next trial
    headGroupSpec:
      serviceType: ClusterIP  # the dashboard stays inside the cluster
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          containers:
            - name: head
              image: &image my-registry/anaume:0.1.0  # guides/cluster.md shows how to build it
              envFrom: &secrets
                - secretRef: {name: anaume}  # AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, HF_TOKEN
              resources:
                limits: {cpu: 4, memory: 32Gi}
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
        maxReplicas: 12
        rayStartParams: {}
        template:
          spec:
            terminationGracePeriodSeconds: 120  # time for a checkpoint when the pod is evicted
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            # nodeSelector: {eks.amazonaws.com/capacityType: SPOT}  # on GKE, {cloud.google.com/gke-spot: "true"}
            containers:
              - name: worker
                image: *image
                envFrom: *secrets
                env:
                  - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: "110"}  # Ray's own wait is 30 s
                resources:
                  limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 1}
