# Needs an image with qa and Chromium, the scenarios in a ConfigMap, their variables in a Secret, and
# a ReadWriteMany volume. Afterwards, on that volume: qa report /results/shard-* --out /results/all
apiVersion: batch/v1
kind: Job
metadata:
  name: qa
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that ran again would write to the app again. The others go on.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: qa
          image: your-image-with-qa
          command: [sh, -c]
          args:
            - |
              shard=$(expr "$JOB_COMPLETION_INDEX" + 1)
              exec qa explore /scenarios/*.yaml --shard "$shard/4" --out "/results/shard-$shard"
          envFrom:
            - secretRef: { name: qa-secrets }
          resources:
            requests: { cpu: "1", memory: 1Gi }
          volumeMounts:
            - { name: scenarios, mountPath: /scenarios }
            - { name: results, mountPath: /results }
      volumes:
        - name: scenarios
          configMap: { name: qa-scenarios }
        - name: results
          persistentVolumeClaim: { claimName: qa-results }
