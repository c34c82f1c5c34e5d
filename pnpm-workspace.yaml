packages:
  - packages/*
  - tools/*

allowBuilds:
  esbuild: true
  # It ships prebuilt for every usual platform.
  "@serialport/bindings-cpp": false
  # It ships prebuilt for Windows on x64 and x86, and is not used elsewhere.
  win-sso: false

overrides:
  # It is needed only to build what ships prebuilt.
  "win-sso>node-gyp": "-"
