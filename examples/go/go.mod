module serve

go 1.19

require hloc v0.0.0

// In a copy of this folder, point this at share/hloc/go of your installation.
replace hloc => ../../runtime/bindings/go
