# A job to extend after a deploy. docs/gitlab.md has examples.
#
#   CIWAIT_FILE       wait files or manifests, one a line
#   CIWAIT_RESOURCES  such as "deployment/api job/migrate"
#   CIWAIT_RELEASE    a Helm release
#   CIWAIT_NAMESPACE  otherwise KUBE_NAMESPACE, or the context's
#   CIWAIT_TIMEOUT    otherwise 5m
#   CIWAIT_EVIDENCE   "true" keeps the logs, events and objects of what did not pass
#   CIWAIT_ARGS       any other arguments, split at white space
#   CIWAIT_IMAGE      otherwise the published image
#   KUBE_CONTEXT      the agent's context, as "group/project:agent"; ciwait reads it itself

.ciwait:
  image:
    name: $CIWAIT_IMAGE
    entrypoint: [""]
  variables:
    CIWAIT_IMAGE: ghcr.io/OWNER/ciwait:1
  script:
    # Values are only ever expanded into arguments, so none can run as a command.
    - |
      (
        set -f
        set -- --junit=ciwait-junit.xml --summary=ciwait-summary.md --report=ciwait-report.json
        namespace=${CIWAIT_NAMESPACE:-${KUBE_NAMESPACE:-}}
        if [ -n "$namespace" ]; then set -- "$@" "--namespace=$namespace"; fi
        if [ -n "${CIWAIT_TIMEOUT:-}" ]; then set -- "$@" "--timeout=$CIWAIT_TIMEOUT"; fi
        if [ "${CIWAIT_EVIDENCE:-}" = true ]; then set -- "$@" --evidence=ciwait-evidence; fi
        if [ -n "${CIWAIT_RELEASE:-}" ]; then set -- "$@" "--release=$CIWAIT_RELEASE"; fi
        while read -r file; do
          if [ -n "$file" ]; then set -- "$@" "--filename=$file"; fi
        done <<FILES
      ${CIWAIT_FILE:-}
      FILES
        exec ciwait "$@" ${CIWAIT_RESOURCES:-} ${CIWAIT_ARGS:-}
      )
  artifacts:
    when: always
    paths:
      - ciwait-junit.xml
      - ciwait-summary.md
      - ciwait-report.json
      - ciwait-evidence
    reports:
      junit: ciwait-junit.xml
