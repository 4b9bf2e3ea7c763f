data "citrix_hypervisor" "aws" {
  name = "aws"
}

resource "citrix_aws_hypervisor_resource_pool" "desktops" {
  name              = "aws-desktops"
  hypervisor        = data.citrix_hypervisor.aws.id
  vpc               = "main-vpc"
  availability_zone = "us-east-1a"
  subnets           = ["10.0.1.0/24", "10.0.2.0/24"]
}
