# A Ray cluster on AWS: `ray up cluster.yaml`, from a clone. See docs/guides/cluster.md.
# Ray's autoscaler has run on these node types, with a stand-in for AWS. They were never started on AWS.
cluster_name: anaume
auth_mode: token  # `ray up` makes one in ~/.ray/auth_token, and sends it to every node
max_workers: 12
idle_timeout_minutes: 10

provider:
  type: aws
  region: ap-northeast-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-cu130  # the CUDA of the pinned torch
  container_name: anaume
  run_options: [--ulimit nofile=65536:65536]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it only directs, so it is the one machine that must not be pre-empted
    node_config:
      InstanceType: m6i.2xlarge
      # AWS's newest image with Docker and NVIDIA's driver, in any region. Ray's default has a driver for CUDA 11.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      # Yours, with EC2, your bucket, ssm:GetParameters, and iam:PassRole on the workers' role.
      IamInstanceProfile: {Name: anaume-head}
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 300, Encrypted: true}}
  cpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      InstanceType: m6i.4xlarge
      ImageId: *image
      # InstanceMarketOptions: {MarketType: spot}  # cheaper; a lost node costs the parts that it was at
      IamInstanceProfile: &bucket {Name: anaume-worker}  # yours, with access to your bucket
      BlockDeviceMappings: *disk
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 48, GPU: 4}
    node_config:
      InstanceType: g6e.12xlarge
      ImageId: *image
      # InstanceMarketOptions: {MarketType: spot}  # cheaper; a lost node costs up to --checkpoint-minutes
      IamInstanceProfile: *bucket
      BlockDeviceMappings: *disk

file_mounts:
  ~/anaume: .
  # ~/.cache/huggingface/token: ~/.cache/huggingface/token  # for a gated model
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

# Left out, the three lists would install a nightly Ray.
setup_commands:
  - cd ~/anaume && pip install -c constraints.txt . boto3
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
