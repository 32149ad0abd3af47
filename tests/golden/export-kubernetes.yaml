# A heading
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: "registry.example/team/images@sha256:0000000000000000000000000000000000000000000000000000000000000000"
        command: [python, train.py]
        env:
        - name: CUDA_CACHE_MAXSIZE
          value: "4294967296"
        - name: TF_FORCE_GPU_ALLOW_GROWTH
          value: 'true'
        - name: PYTHONUSERBASE
          value: /tmp/python
        resources:
          requests:
            cpu: 4
            memory: "16Gi"
          limits:
            nvidia.com/gpu: 2
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: shm
          mountPath: /dev/shm
        - name: tmp
          mountPath: /tmp
        - name: home
          mountPath: /home/user
      volumes:
      - name: shm
        emptyDir:
          medium: Memory
          sizeLimit: "16Gi"
      - name: tmp
        emptyDir: {}
      - name: home
        emptyDir: {}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      imagePullSecrets:
      - name: login
      tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: nvidia.com/gpu.compute.major, operator: In, values: ["3"]}
              - {key: nvidia.com/gpu.compute.minor, operator: NotIn, values: ["0", "1", "2", "3", "4"]}
              - {key: nvidia.com/cuda.driver-version.major, operator: Gt, values: ["450"]}
            - matchExpressions:
              - {key: nvidia.com/gpu.compute.major, operator: In, values: ["3"]}
              - {key: nvidia.com/gpu.compute.minor, operator: NotIn, values: ["0", "1", "2", "3", "4"]}
              - {key: nvidia.com/cuda.driver-version.major, operator: Gt, values: ["449"]}
              - {key: nvidia.com/cuda.driver-version.minor, operator: Gt, values: ["80"]}
            - matchExpressions:
              - {key: nvidia.com/gpu.compute.major, operator: In, values: ["3"]}
              - {key: nvidia.com/gpu.compute.minor, operator: NotIn, values: ["0", "1", "2", "3", "4"]}
              - {key: nvidia.com/cuda.driver-version.major, operator: Gt, values: ["449"]}
              - {key: nvidia.com/cuda.driver-version.minor, operator: Gt, values: ["79"]}
              - {key: nvidia.com/cuda.driver-version.revision, operator: Gt, values: ["1"]}
            - matchExpressions:
              - {key: nvidia.com/gpu.compute.major, operator: In, values: ["5", "6", "7", "8"]}
              - {key: nvidia.com/cuda.driver-version.major, operator: Gt, values: ["450"]}
            - matchExpressions:
              - {key: nvidia.com/gpu.compute.major, operator: In, values: ["5", "6", "7", "8"]}
              - {key: nvidia.com/cuda.driver-version.major, operator: Gt, values: ["449"]}
              - {key: nvidia.com/cuda.driver-version.minor, operator: Gt, values: ["80"]}
            - matchExpressions:
              - {key: nvidia.com/gpu.compute.major, operator: In, values: ["5", "6", "7", "8"]}
              - {key: nvidia.com/cuda.driver-version.major, operator: Gt, values: ["449"]}
              - {key: nvidia.com/cuda.driver-version.minor, operator: Gt, values: ["79"]}
              - {key: nvidia.com/cuda.driver-version.revision, operator: Gt, values: ["1"]}
