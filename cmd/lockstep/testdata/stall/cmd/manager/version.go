package main

const version = "1.0"
