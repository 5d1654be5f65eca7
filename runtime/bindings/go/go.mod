module hloc

go 1.19
